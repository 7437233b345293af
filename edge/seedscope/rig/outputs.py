"""Lights, gates and the stop button on GPIO pins. Outputs are active high: active low would pulse at every start."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from functools import cache
from tempfile import gettempdir
from typing import Any

from seedscope.core.errors import RigError
from seedscope.core.hardware import Output
from seedscope.sorting.layout import Layout


def claim_outputs(pins: list[int], factory: object = None) -> dict[int, Any]:
    """Drive the pins low and keep them. `factory` is a gpiozero pin factory; lgpio's unless given."""
    if not pins:
        return {}
    with _gpiozero() as gpiozero:
        return {pin: gpiozero.OutputDevice(pin, initial_value=False, pin_factory=factory or _lgpio()) for pin in pins}


@dataclass(frozen=True)
class PiWiring:
    factory: object = None

    @contextmanager
    def claim(self, layout: Layout) -> Iterator[tuple[Mapping[int, Output], Callable[[], bool]]]:
        with ExitStack() as stack:
            outputs = {
                pin: stack.enter_context(one) for pin, one in claim_outputs(layout.outputs, self.factory).items()
            }
            with _gpiozero() as gpiozero:
                # The button holds its pin low until it is pressed, so a broken wire stops the sorter too.
                loop = gpiozero.InputDevice(layout.belt.stop_pin, pull_up=True, pin_factory=self.factory or _lgpio())
            stack.enter_context(loop)
            yield outputs, lambda: not loop.is_active


@contextmanager
def _gpiozero() -> Iterator[Any]:
    try:
        import gpiozero

        yield gpiozero
    except ImportError as error:
        raise RigError(
            f"The pins need {error.name}. Install python3-gpiozero and python3-lgpio with apt, or try `--simulate`."
        ) from None
    except Exception as error:  # lgpio's and gpiozero's errors share no narrower base.
        raise RigError(
            f"The pins cannot be claimed ({error}). Stop whatever else uses them, and run as a user of the gpio group."
        ) from error


@cache
def _lgpio() -> object:
    # Importing lgpio makes a pipe in the working folder, and fails where that is read-only.
    with chdir(gettempdir()):
        from gpiozero.pins.lgpio import LGPIOFactory

        return LGPIOFactory()
