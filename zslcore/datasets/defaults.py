"""The models and prompts that are used unless the user names others. Importing this module costs nothing."""

#: For photographs whose classes have attributes.
IMAGE_MODEL = "microsoft/resnet-50"
#: For photographs whose classes have only names: it puts both in one space.
JOINT_MODEL = "google/siglip-base-patch16-224"
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

#: The sentences in which a class's name is given to an image-and-text model.
PHOTO_TEMPLATES = ("a photo of a {}.",)
