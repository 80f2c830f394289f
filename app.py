"""The app's navigation. Start it with ``zsl app`` or ``streamlit run app.py``."""

import streamlit as st

from zslcore.ui import figures, shell, startup, visits

PAGES = (
    ("explore", "scatter_plot", "Train a method and see its centres on a map of the samples."),
    ("diagnose", "troubleshoot", "Find out which classes are wrong, and why."),
    ("label", "label", "Correct the answers with a few labels, and name new classes."),
    ("sweep", "show_chart", "Plot accuracy against any setting."),
    ("compare", "compare", "Put saved runs side by side, and export them."),
    ("learn", "school", "Short lessons, each with a live figure."),
    ("data", "database", "Open and check your own data, and classify new samples."),
)


def main() -> None:
    """Draw the page that the address names."""
    shell.navigate(PAGES)


# Given a function, Streamlit ignores its older rule for pages/, by which a deep link would skip this file.
app = st.App(main, lifespan=startup.lifespan, routes=figures.ROUTES, middleware=visits.MIDDLEWARE)

if __name__ == "__main__":  # Streamlit's AppTest runs this file as a script
    main()
