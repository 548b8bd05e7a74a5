"""A prompt with its images, as each API takes a user's message."""

from collections.abc import Sequence
from typing import Any

from loyal_critic.core.documents import Picture


def for_messages(prompt: str, pictures: Sequence[Picture]) -> Any:
    sources = ({"type": "base64", "media_type": p.media_type, "data": p.data} for p in pictures)
    return _content(prompt, [{"type": "image", "source": source} for source in sources])


def for_chat(prompt: str, pictures: Sequence[Picture]) -> Any:
    urls = (f"data:{picture.media_type};base64,{picture.data}" for picture in pictures)
    return _content(prompt, [{"type": "image_url", "image_url": {"url": url}} for url in urls])


def _content(prompt: str, images: list[dict[str, Any]]) -> Any:
    return [*images, {"type": "text", "text": prompt}] if images else prompt
