"""The one kind of error that a user can cause."""


class InputError(Exception):
    """Something that the user can put right. Its message is shown as it is, with no traceback."""


class Unsuited(InputError):
    """The chosen method cannot work on this collection, though another may."""
