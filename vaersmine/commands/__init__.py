"""One command, one module: a function under the command's name, which lists its arguments, and its view.

To add one, write the module, list it here, and name its function in `vaersmine/__init__.pyi`.
"""

# In the order of `vaersmine -h`, which shows these lines without loading any of the modules.
COMMANDS = {
    "run": "Run all five stages, reusing those that are up to date.",
    "brief": "Show what is new since the run before, on one screen.",
    "findings": "Show what to look at first, and why.",
    "explain": "Show how one pair holds up under every check and view.",
    "cases": "Find reports by product, event, ID, condition or narrative.",
    "compare": "Set two groups of reports side by side, for every event.",
    "scan": "Find the ages, sexes, doses and lots in which an event gathers.",
    "tabulate": "Count any reports by any fields.",
    "rates": "Give reports per million doses, and observed against expected.",
    "profile": "Make the tables, figures and methods for a paper.",
    "calibrate": "Count the false alerts that chance alone would raise.",
    "query": "Show the scores of any pairs, signals or not.",
    "groups": "List the members of the classes, topics and groups.",
    "diff": "Show what changed between two runs.",
    "ingest": "Stage 1: read the input into Parquet.",
    "count": "Stage 2: count observed and expected reports of each pair.",
    "fit": "Stage 3: fit the priors.",
    "score": "Stage 4: score every pair.",
    "report": "Stage 5: write the lists, the workbook and the web page.",
}
