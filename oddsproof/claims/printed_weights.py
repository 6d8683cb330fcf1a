"""Our own result on the network weights that Chapters 5 and 6 print."""

from oddsproof.evidence import Claim, Verdict
from oddsproof.reproductions.three_cues.weight_comparison import check_printed_weights

CLAIMS = (
    Claim(
        "theory/printed-weights",
        "The equilibrium of each rule explains the 75 printed columns of network weights about as "
        "well as retraining does. Logistic regression and naive Bayes do not.",
        check_printed_weights,
        Verdict.REPRODUCED,
    ),
)
