from egocue.cli.common import SettingsFile, open_assistant


def mcp(settings: SettingsFile = None) -> None:
    """Offer recall, ask, tell and intents to an MCP client, over standard input and output."""
    from egocue.console.mcp_tools import mcp_server

    with open_assistant(settings) as assistant:
        mcp_server(assistant).run()
