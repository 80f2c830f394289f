"""Tables for people to read: what one holds, and its forms for a terminal, a page and a paper."""
