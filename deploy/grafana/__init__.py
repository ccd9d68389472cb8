"""The dashboards as code. `make dashboards` writes them to `dashboards/`."""

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from deploy.grafana.health import pipeline_health
from deploy.grafana.quality import support_quality

FOLDER = Path(__file__).parent / "dashboards"


def rendered() -> dict[Path, str]:
    """Returns each dashboard's path and the JSON that belongs there."""
    boards = [pipeline_health().build(), support_quality().build()]
    return {
        FOLDER / f"{board.uid}.json": json.dumps(board, cls=JSONEncoder, indent=1) + "\n"
        for board in boards
    }
