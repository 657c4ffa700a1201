"""Which of a model's fits are worth their time."""

from programs import PEERS
from results import Results, middle

ITERATIONS = 4 * (1000 + 1000)
# At its very best, NUTS takes three steps for a draw, and a kept draw is worth two.
LEAST_STEPS = 3 * ITERATIONS
MOST_ESS = ITERATIONS
# Allowances for chance, between two peers with one sampler and between two seeds.
SAME_SAMPLER_MARGIN = 2
SEED_MARGIN = 4


def _gradient(peer: str, results: Results) -> float:
    """Zero if it is not known, which rules nothing out."""
    return results.gradients.get(PEERS[peer].gradient, 0.0)


def in_order(peers: list[str], results: Results) -> list[str]:
    """The fastest gradient first, so that its fit can rule out others."""
    return sorted(peers, key=lambda peer: _gradient(peer, results) or float("inf"))


def fastest_of_each_sampler(peers: list[str], results: Results) -> list[str]:
    first: dict[str, str] = {}
    for peer in in_order(peers, results):
        first.setdefault(PEERS[peer].sampler, peer)
    return list(first.values())


def reason_to_skip(peer: str, results: Results, cap: float) -> str | None:
    """Only other peers are consulted, so that the choice never depends on ppl."""
    gradient = _gradient(peer, results)
    if LEAST_STEPS * gradient > cap:
        return "its gradient is too slow for the cap"

    alike = [p for p in PEERS if p != peer and PEERS[p].sampler == PEERS[peer].sampler]
    for other in alike:
        if fits := results.runs.get(other):
            least = middle(fits, "gradient_evaluations") * gradient / SAME_SAMPLER_MARGIN
            if least > cap:
                return f"its gradient is too slow for the cap, in the steps of {other}"
            if least > middle(fits, "sampling_cpu_s"):
                return f"its gradient is too slow to beat {other}, with the same sampler"
        slower = gradient > SAME_SAMPLER_MARGIN * _gradient(other, results) > 0
        if slower and other in results.over_cap:
            return f"its gradient is slower than that of {other}, which hit the cap"

    rates = {name: rate for name, rate in results.ess_per_s().items() if name != "ppl"}
    if rates:
        best = max(rates, key=rates.__getitem__)
        if rates[best] * LEAST_STEPS * gradient > MOST_ESS:
            return f"its gradient is too slow to beat {best}"
        if peer in rates and SEED_MARGIN * rates[peer] < rates[best]:
            return f"its good fit is over {SEED_MARGIN} times behind {best}"
    return None
