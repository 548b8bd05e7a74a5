"""Images in the one form that every model takes: small, upright, and with no metadata."""

import base64
import hashlib
import warnings
from dataclasses import replace
from io import BytesIO
from typing import TYPE_CHECKING

from loyal_critic.core.documents import Picture

if TYPE_CHECKING:
    from PIL.Image import Image

MOST = 12  # in one matter: each is paid for in every call
LONGEST_SIDE = 1568  # pixels; models shrink a larger one themselves
TOO_MANY = f"past the first {MOST} images"
ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")  # others may start a program
_MOST_PIXELS = 60_000_000
_LARGEST_PNG = 300_000  # bytes; a larger one is a photograph, which JPEG suits


class Album:
    """One document's pictures, and the names of those that cannot be shown."""

    def __init__(self) -> None:
        self.pictures: list[Picture] = []
        self.omitted: list[str] = []

    def add(self, name: str, data: bytes) -> None:
        if len(self.pictures) >= MOST:
            self.omitted.append(f"{name} ({TOO_MANY})")
            return
        try:
            self.pictures.append(load(name, data))
        except ValueError as error:
            self.omitted.append(f"{name} ({error})")


def load(name: str, data: bytes, *, whole: bool = False) -> Picture:
    """Raises ValueError with the cause. `whole` refuses a file of several frames or pages."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(BytesIO(data), formats=_FORMATS)
            if image.width * image.height > _MOST_PIXELS:
                raise Image.DecompressionBombError
            is_series = image.format != "MPO" and getattr(image, "is_animated", False)
            picture = encode(name, ImageOps.exif_transpose(image))
    except Image.DecompressionBombError:
        raise ValueError(f"more than {_MOST_PIXELS // 10**6} megapixels") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise ValueError("not a sound PNG, JPEG, GIF, WebP, BMP or TIFF image") from None
    if is_series and whole:
        raise ValueError("a series of frames or pages")
    return replace(picture, name=f"{name} (first frame)") if is_series else picture


def encode(name: str, image: "Image") -> Picture:
    from PIL import Image

    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image = image.convert("RGBA")
    flat = Image.new("RGB", image.size, "white")  # a new image has no EXIF, so no GPS position
    flat.paste(image, mask=image)
    flat.save(saved := BytesIO(), "png")
    if is_photo := saved.tell() > _LARGEST_PNG:
        flat.save(saved := BytesIO(), "jpeg", quality=80)
    data = base64.b64encode(saved.getvalue()).decode()
    return Picture(name, "image/jpeg" if is_photo else "image/png", data)


def digest(data: bytes) -> str:
    """Stands for a picture in the text, so that a diff shows when it was replaced."""
    return hashlib.sha256(data).hexdigest()[:8]
