"""Lights and gates on GPIO pins. All are active high: an active-low output would pulse at every start."""

from contextlib import chdir
from tempfile import gettempdir

from seedscope.core.errors import RigError
from seedscope.core.hardware import Output


def claim_outputs(pins: list[int], factory: object = None) -> dict[int, Output]:
    """Drive the pins low and keep them. `factory` is a gpiozero pin factory; lgpio's unless given."""
    if not pins:
        return {}
    try:
        import gpiozero

        factory = factory or _lgpio()
        return {pin: gpiozero.OutputDevice(pin, initial_value=False, pin_factory=factory) for pin in pins}
    except ImportError as error:
        raise RigError(
            f"The pins need {error.name}. Install python3-gpiozero and python3-lgpio with apt, or try `--simulate`."
        ) from None
    except Exception as error:  # lgpio's and gpiozero's errors share no narrower base.
        raise RigError(
            f"The pins cannot be claimed ({error}). Stop whatever else uses them, and run as a user of the gpio group."
        ) from error


def _lgpio() -> object:
    # Importing lgpio makes a pipe in the working folder, and fails where that is read-only.
    with chdir(gettempdir()):
        from gpiozero.pins.lgpio import LGPIOFactory

        return LGPIOFactory()
