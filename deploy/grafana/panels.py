"""The few kinds of panel that both dashboards use."""

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.models.common import BigValueGraphMode
from grafana_foundation_sdk.models.dashboard import DataSourceRef, Threshold, ThresholdsMode

_SOURCE = DataSourceRef(type_val="prometheus", uid="${source}")


def board(uid: str, title: str, since: str) -> dashboard.Dashboard:
    source = dashboard.DatasourceVariable("source").label("Prometheus").type("prometheus")
    return (
        dashboard.Dashboard(title)
        .uid(uid)
        .tags(["triage"])
        .time(since, "now")
        .refresh("30s")
        .with_variable(source)
    )


def rate(metric: str, by: str = "") -> str:
    return f"sum by ({by}) (rate({metric}[$__rate_interval]))"


def per_minute(metric: str, by: str) -> str:
    return f"60 * {rate(metric, by)}"


def total(metric: str) -> str:
    """Returns a query for the metric's increase over the dashboard's time range."""
    return f"sum(increase({metric}[$__range]))"


def quantile(share: float, histogram: str, by: str = "") -> str:
    return f"histogram_quantile({share}, {rate(f'{histogram}_bucket', f'le, {by}'.strip(', '))})"


def number(title: str, unit: str, query: str, red_from: float | None = None) -> stat.Panel:
    """Builds a panel that shows one current value. Six fill a row."""
    steps = [Threshold(color="text")]
    if red_from is not None:
        steps = [Threshold(color="green"), Threshold(value=red_from, color="red")]
    return (
        stat.Panel()
        .title(title)
        .datasource(_SOURCE)
        .unit(unit)
        .span(4)
        .height(4)
        .graph_mode(BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .thresholds(dashboard.ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(steps))
        .with_target(prometheus.Dataquery().ref_id("A").expr(query).instant())
    )


def chart(title: str, unit: str, queries: dict[str, str]) -> timeseries.Panel:
    """Builds a line chart with one query for each legend. Two fill a row."""
    panel = timeseries.Panel().title(title).datasource(_SOURCE).unit(unit).min(0).span(12).height(8)
    for name, (legend, query) in zip("ABCDEF", queries.items(), strict=False):
        panel.with_target(prometheus.Dataquery().ref_id(name).expr(query).legend_format(legend))
    return panel
