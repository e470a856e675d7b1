"""Failures that a user can act on. Each message names the cause and the next step."""


class SqloptError(Exception):
    exit_code = 1


class InputError(SqloptError):
    exit_code = 2


class Refused(InputError):
    """A guard will not let this statement reach the server."""


class ConnectError(SqloptError):
    exit_code = 3


class ConnectionLost(ConnectError):
    pass


class ServerError(SqloptError):
    """The server rejected one statement; the connection still works."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"({code}) {message}")
        self.code = code


class QueryTimeout(ServerError):
    pass


class BuildError(SqloptError):
    """A trial index was not built. The run can go on without it."""


class ModelError(SqloptError):
    """The model cannot be used at all: a bad key, an unknown name, no route to it."""


class Cancelled(SqloptError):
    exit_code = 130


EXIT_INDEX_LEFT = 4
