"""Keys are declared once. The footer, the help page and the command palette all read those declarations."""

from textual.binding import Binding
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from sqlopt_tui.language import tr
from sqlopt_tui.widgets.text import BLANK, joined, key_hint, spread


def key(keys: str, action: str, meaning: str, footer: str = "", shown_as: str | None = None) -> Binding:
    """`meaning` and `footer` are translated when shown. Only a key with a `footer` label is in the footer."""
    return Binding(keys, action, footer, show=bool(footer), key_display=shown_as, tooltip=meaning, id=action)


class KeyBar(Widget):
    """The keys that work now: as many as fit, with the application's own always at the right."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.refresh())

    def render(self) -> Content:
        hints: dict[str, Content] = {}
        always: dict[str, Content] = {}
        for node, binding, _, _ in self.screen.active_bindings.values():
            if binding.show and binding.tooltip:
                click = Style.from_meta({"@click": f"app.simulate_key({binding.key!r})"})
                hint = key_hint(self.app.get_key_display(binding), tr(binding.description)).stylize(click)
                (always if node is self.app else hints).setdefault(binding.action, hint)
        right, left = joined(*always.values(), between="  "), BLANK
        for hint in hints.values():
            if left.cell_length + hint.cell_length + right.cell_length + 4 <= self.size.width:
                left = joined(left, hint, between="  ")
        return spread(left, right, self.size.width)
