"""Telling the path of a picture or a clip from a text, since a pool's ``input`` may hold any of them."""

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".gif", ".bmp", ".webp"),
    *(".avif", ".heic", ".tif", ".tiff", ".pgm", ".ppm"),
)
SOUND_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".sph", ".m4a", ".aac")


def is_picture(text: str) -> bool:
    """Whether `text` reads as the path of a picture. The file is not looked for."""
    return is_media(text, PICTURE_SUFFIXES)


def is_sound(text: str) -> bool:
    return is_media(text, SOUND_SUFFIXES)


def is_media(text: str, suffixes: tuple[str, ...] = PICTURE_SUFFIXES + SOUND_SUFFIXES) -> bool:
    """Whether it is either, and so no words to read."""
    return len(text) < 4096 and "\n" not in text and text.lower().endswith(suffixes)
