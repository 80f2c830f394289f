"""The models that are used unless the user names others. Importing this module costs nothing."""

IMAGE_MODEL = "microsoft/resnet-50"
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
