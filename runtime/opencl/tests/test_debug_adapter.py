"""`trefoil dap`, through a client that checks each message against the protocol's schema."""

import os
import select
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from client import COMMAND
from dap import Client
from dap.handler import Handler
from debugged import BLUR, BLUR_ARGUMENTS, SORT


class LenientHandler(Handler):  # type: ignore[misc]
    """Mends the two places where the client asks for more than the protocol does."""

    def handle_response(self, response: Any) -> Any:
        return response.body and super().handle_response(response)

    def handle_event(self, event: Any) -> Any:
        if "hitBreakpointIds" in event.body:
            event.body["hitBreakpointIds"] = list(map(str, event.body["hitBreakpointIds"]))
        return super().handle_event(event)


class Editor:
    def __init__(self) -> None:
        self.adapter = subprocess.Popen(
            [COMMAND, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.client = Client("trefoil")
        self.client.handler = LenientHandler(self.client)
        self.unread: list[Any] = []
        self.wait("InitializedEvent")

    def wait(self, kind: str) -> Any:
        """The first message of the client's class `kind` that has not been taken yet."""
        assert self.adapter.stdin and self.adapter.stdout
        self.adapter.stdin.write(self.client.send())
        self.adapter.stdin.flush()
        while True:
            for position, message in enumerate(self.unread):
                if type(message).__name__ == kind:
                    return self.unread.pop(position)
            assert select.select([self.adapter.stdout], [], [], 120)[0], self.unread
            received = os.read(self.adapter.stdout.fileno(), 1 << 16)
            assert received, self.unread
            self.unread += self.client.receive(received)

    def ask(self, command: str, **arguments: Any) -> Any:
        self.client.send_request(command, arguments)
        return self.wait(f"{command[0].upper()}{command[1:]}Response")

    def start(self, **configuration: Any) -> Any:
        self.client.send_request("launch", configuration)
        return self.go("configurationDone")

    def go(self, command: str, **arguments: Any) -> Any:
        """The stack of the thread that stops next."""
        self.client.send_request(command, arguments)
        self.stop = self.wait("StoppedEvent")
        return self.ask("stackTrace", threadId=self.stop.threadId).stackFrames

    def variables(self, reference: int) -> dict[str, Any]:
        found = self.ask("variables", variablesReference=reference).variables
        return {variable.name: variable for variable in found}

    def locals(self, frame: Any) -> dict[str, Any]:
        [scope] = self.ask("scopes", frameId=frame.id).scopes
        return self.variables(scope.variablesReference)


@pytest.fixture
def editor() -> Iterator[Editor]:
    editor = Editor()
    yield editor
    editor.adapter.communicate(timeout=60)
    assert editor.adapter.returncode == 0


def test_the_bug_in_a_sort_is_found(editor: Editor) -> None:
    editor.ask("setFunctionBreakpoints", breakpoints=[{"name": "scan", "condition": "1"}])
    [frame] = editor.start(command=SORT, item="1")
    assert (frame.name, frame.line) == ("scan", 23)
    text = editor.ask("source", source={"name": frame.source.name}, sourceReference=1).content
    assert "me > step" in text.splitlines()[26]

    while frame.line != 29:
        [frame] = editor.go("next", threadId=editor.stop.threadId)
    variables = editor.locals(frame)
    assert [variables[name].value for name in ("me", "step", "before")] == ["1", "1", "0"]
    assert editor.variables(variables["sums"].variablesReference)["[0]"].value == "2"
    assert len(editor.ask("threads").threads) == 64

    editor.client.send_request("continue", {"threadId": 1})
    assert editor.wait("ExitedEvent").exitCode == 0
    assert "wrong\n" in [getattr(message, "output", None) for message in editor.unread]


def test_the_bug_in_a_shader_is_found(editor: Editor, tmp_path: Path) -> None:
    shader = tmp_path / "blur.comp"
    shader.write_text(BLUR)
    breakpoints = [{"line": 13, "condition": "x == 7"}]
    editor.ask("setBreakpoints", source={"path": str(shader)}, breakpoints=breakpoints)
    editor.start(program="blur.comp", args=BLUR_ARGUMENTS, cwd=str(tmp_path))
    inner, outer = editor.go("stepIn", threadId=editor.stop.threadId)
    assert (inner.name, inner.line, outer.source.path) == ("mean", 6, str(shader))
    shown = editor.locals(inner)
    assert [shown[name].value for name in ("sum", "count", "origin")] == ["13.0", "3", "{1.0, 2.0}"]
    assert editor.ask("evaluate", expression="sum / 2", frameId=outer.id).result == "6.5"

    data = editor.ask("dataBreakpointInfo", name="result.blurred[2]", frameId=outer.id)
    editor.ask("setDataBreakpoints", breakpoints=[{"dataId": data.dataId}])
    editor.go("continue", threadId=editor.stop.threadId)
    assert (editor.stop.reason, editor.stop.threadId) == ("data breakpoint", 3)
