"""Where a grill's answers come from: a line editor, or standard input a line at a time."""

import sys
from collections.abc import Iterator

import click

from loyal_critic import runs
from loyal_critic.core.errors import BadInput


def piped() -> Iterator[str]:
    """A line is read only when its question has been put, so a program can converse."""
    for line in sys.stdin.buffer if sys.stdin else ():
        try:
            answer = line.decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise BadInput("An answer is not in UTF-8. Save the answers so, and resume.") from None
        if answer:
            yield answer
        else:
            click.echo("An empty line is no answer, so the question stands.", err=True)


def typed() -> Iterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.input import create_input
    from prompt_toolkit.input.typeahead import clear_typeahead
    from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
    from prompt_toolkit.output import create_output
    from prompt_toolkit.validation import Validator

    keys = KeyBindings()

    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        # Not every terminal marks a paste, but in one the next key has already come.
        event.key_processor.feed_multiple(event.app.input.read_keys())
        if any(key.data.strip() for key in event.key_processor.input_queue):
            event.current_buffer.newline(copy_margin=False)
        else:
            event.current_buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    editor = PromptSession[str](
        "> ",
        multiline=True,
        key_bindings=keys,
        validator=Validator.from_callable(
            lambda text: bool(text.strip()) and len(text) <= runs.LONGEST_SAID,
            f"Type an answer of up to {runs.LONGEST_SAID:,} characters. "
            "To take the recommendation: ok",
        ),
        validate_while_typing=False,
        input=create_input(always_prefer_tty=True),
        output=create_output(sys.stderr),
    )
    while True:
        # What was typed before a question was put is no answer to it.
        clear_typeahead(editor.input)
        with editor.input.raw_mode():
            while editor.input.read_keys():
                pass
        try:
            yield editor.prompt().strip()
        except EOFError:
            return
