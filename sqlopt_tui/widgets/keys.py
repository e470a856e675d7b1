"""Keys are declared once. The footer, the help page and the command palette all read those declarations."""

from typing import Any

from textual.actions import parse
from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode
from textual.keys import format_key, key_to_character
from textual.screen import Screen
from textual.style import Style
from textual.widget import Widget

from sqlopt_tui.language import tr
from sqlopt_tui.widgets.text import BLANK, joined, key_hint, spread


def key(keys: str, action: str, meaning: str, footer: str = "", shown_as: str | None = None) -> Binding:
    """`meaning` and `footer` are translated when shown. Only a key with a `footer` label is in the footer."""
    return Binding(keys, action, footer, show=bool(footer), key_display=shown_as, tooltip=meaning, id=action)


def declared_keys(screen: Screen[Any]) -> list[tuple[DOMNode, Binding]]:
    """Each with the node that acts on it: the screen's own first, then those it inherits, then the application's."""
    nodes: list[DOMNode] = [screen] if screen.is_modal else [screen, screen.app]
    declared = {
        (node, binding.id): (node, binding)
        for node in nodes
        for owner in type(node).__mro__
        for binding in vars(owner).get("BINDINGS", ())
        if isinstance(binding, Binding) and binding.id and binding.tooltip
    }
    return list(declared.values())


def possible_keys(screen: Screen[Any]) -> list[tuple[DOMNode, Binding]]:
    return [(node, key) for node, key in declared_keys(screen) if node.check_action(*parse(key.action)[1:])]


class KeyBar(Widget):
    """The keys that work now: as many as fit, with the application's own always at the right."""

    def on_mount(self) -> None:
        self.auto_links = False
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.refresh())

    def render(self) -> Content:
        own: list[Content] = []
        always: list[Content] = []
        focused = self.screen.focused
        for node, binding in possible_keys(self.screen):
            name = binding.key.split(",")[0]
            is_typed = focused and focused.check_consume_key(name, key_to_character(name))
            if binding.show and not is_typed:
                hint = key_hint(binding.key_display or key_name(binding), tr(binding.description))
                click = Style.from_meta({"@click": f"app.simulate_key({name!r})"})
                (always if node is self.app else own).append(hint.stylize(click))
        right, left = joined(*always, between="  "), BLANK
        for hint in own:
            if left.cell_length + hint.cell_length + right.cell_length + 4 <= self.size.width:
                left = joined(left, hint, between="  ")
        return spread(left, right, self.size.width)


def key_name(binding: Binding) -> str:
    return format_key(binding.key.split(",")[0]).replace("ctrl+", "^")
