"""pyndl's Rescorla-Wagner learner, with saliences and a lower rate on unrewarded trials.

oddsproof conform --rule rescorla-wagner --no-bias --no-shuffle --initialization zero \\
    --salience A=0.3,B=0.6 --unrewarded-scale 0.5 -- python FILE
"""

import json
import sys
from collections import defaultdict

from pyndl.ndl import WeightDict, dict_ndl


def answer_request(request):
    if request["op"] not in ("replay", "train"):
        return {"unsupported": True}
    cues = range(len(request["inputs"][0]))
    events = [
        ([cue for cue in cues if row[cue]], ["reward"] * target)
        for row, target in zip(request["inputs"], request["targets"], strict=True)
    ]
    start = WeightDict()
    start["reward"].update(enumerate(request.get("weights", [])))
    saliences = defaultdict(lambda: 1.0, {0: 0.3, 1: 0.6})
    betas = request["learning_rate"], request["learning_rate"] / 2
    weights = dict_ndl(events * request.get("epochs", 1), saliences, betas, weights=start)
    return {"weights": [weights["reward"][cue] for cue in cues]}


for line in sys.stdin:
    print(json.dumps(answer_request(json.loads(line))), flush=True)
