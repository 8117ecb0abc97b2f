"""Numbers in sentences."""


def counted(number: float, noun: str, plural: str = "") -> str:
    """``1 input`` or ``1,200 inputs``. Give the `plural` where it is not the noun with an s."""
    return f"{number:,.0f} {noun if round(number) == 1 else plural or f'{noun}s'}"


def written(number: float, form: str) -> str:
    """As ``format``, but a large number in a form such as ``.3g`` is ``70,512``, and not ``7.05e+04``."""
    text = format(number, form)
    if form.endswith("g") and "e+" in text:
        return format(number, "+,.0f" if form.startswith("+") else ",.0f")
    return text
