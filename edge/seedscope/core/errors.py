"""Errors whose message names the file, the cause and the next step, on one line."""


class SeedscopeError(Exception):
    """The root of every error that Seedscope raises on purpose."""


class InputError(SeedscopeError):
    """A file or an option cannot be used as it is."""


class PhotoError(InputError):
    """A photo cannot be read whole."""


class ModelError(SeedscopeError):
    """A model is damaged, or does not fit this version or this job."""


class RigError(SeedscopeError):
    """The camera, a light or the rig's description does not work."""


class CameraError(RigError):
    """No frame came, or not the one asked for."""


class StoreError(SeedscopeError):
    """The log or the photo archive cannot be read or written."""


class NotFoundError(InputError):
    """The log has no such test, dish, seed or photo."""
