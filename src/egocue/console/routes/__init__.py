"""The routes under /api, a module for each matter."""

from typing import Annotated

from fastapi import Depends, Request

from egocue.console.station import Station


async def _station(request: Request) -> Station:
    station: Station = request.app.state.station
    return station


Here = Annotated[Station, Depends(_station)]
