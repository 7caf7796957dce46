"""The benchmark's ratios, its table and its plot."""

from pathlib import Path

from tabulate import tabulate

from benchmarking.timing import Figures

_COLUMNS = {
    "precision": ("Precision", ""),
    "words_per_second": ("Words a second", ",.0f"),
    "seconds": ("Seconds", ".2f"),
    "encoder_seconds": ("Encoder", ".2f"),
    "head_seconds": ("Head", ".2f"),
    "floor_seconds": ("Floor", ".2f"),
    "over_floor": ("× floor", ".2f"),
    "over_own_encoder": ("× own encoder", ".2f"),
    "speedup": ("Faster than fastcoref", ".2f"),
    "same_clusters": ("Same clusters", ""),
    "mentions": ("Mentions", ",d"),
    "conll_f1": ("F1", ".2f"),
    "peak_gb": ("Peak GB", ".2f"),
    "parameters": ("Parameters", ",d"),
}


def add_ratios(results: dict[str, Figures]) -> None:
    """Compare each row with its floor and with fastcoref. This uses up the clusters."""
    clusters = {name: row.pop("clusters", None) for name, row in results.items()}
    reference = clusters.get("fastcoref-single") or clusters.get("fastcoref")  # in a batch, padding can be a mention
    for name, row in results.items():
        if name.startswith(("s2e", "fastcoref")):
            row["floor_seconds"] = results.get("s2e", {}).get("floor_seconds")  # they all read the same segments
            if reference:
                same = sum(ours == theirs for ours, theirs in zip(clusters[name], reference, strict=True))
                row["same_clusters"] = f"{same} of {len(reference)}"
        row["words_per_second"] = row["words"] / row["seconds"]
        for key, peer in ("speedup", "fastcoref"), ("speedup_over_single", "fastcoref-single"):
            if peer in results and "train" not in name:
                row[key] = row["words_per_second"] * results[peer]["seconds"] / results[peer]["words"]
        if row.get("floor_seconds"):
            row["over_floor"] = row["seconds"] / row["floor_seconds"]
        if row.get("encoder_seconds"):
            row["head_seconds"] = row["seconds"] - row["encoder_seconds"]
            row["over_own_encoder"] = row["seconds"] / row["encoder_seconds"]


def table(results: dict[str, Figures]) -> str:
    filled = [{key: value for key, value in row.items() if value is not None} for row in results.values()]
    columns = {key: each for key, each in _COLUMNS.items() if any(key in row for row in filled)}
    cells = [
        [row["title"], *(format(row[key], style) if key in row else "" for key, (_, style) in columns.items())]
        for row in filled
    ]
    headers = ["Work", *(header for header, _ in columns.values())]
    return tabulate(cells, headers, "pipe", disable_numparse=True, colalign=["left", *["right"] * len(columns)])


def plot(results: dict[str, Figures], path: Path) -> None:
    from matplotlib.figure import Figure

    rows, places = list(results.values()), range(len(results))

    def per_thousand_words(key: str) -> list[float]:
        return [1000 * (row.get(key) or float("nan")) / row["words"] for row in rows]

    figure = Figure(figsize=(10, 1.3 + 0.32 * len(rows)), layout="constrained")
    time, memory = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])
    wholes, floors = per_thousand_words("seconds"), per_thousand_words("floor_seconds")
    time.barh(places, wholes, color="#e69f00", label="head, or a whole update")
    time.barh(places, per_thousand_words("encoder_seconds"), color="#0072b2", label="encoder")
    time.plot(floors, places, "k|", markersize=16, label="floor: the encoder alone")
    for place, whole, floor in zip(places, wholes, floors, strict=True):
        time.annotate(f"{whole:.2f}", (max(whole, floor), place), (4, 0), textcoords="offset points", va="center")
    time.set_yticks(places, [row["title"] for row in rows], parse_math=False)
    time.invert_yaxis()
    time.set_xlabel("Seconds for 1,000 words")
    memory.bar_label(memory.barh(places, [row["peak_gb"] for row in rows], color="#999999"), fmt="%.1f", padding=3)
    memory.set_xlabel("Peak memory, GB")
    for axes in (time, memory):
        axes.margins(x=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
