"""Correct subjects, each unlike the reference in some way that the protocol allows."""

import functools
import math
import random

import numpy as np
from oracle.subjects.base import BaseSubject, override_methods

f32 = np.float32


class Float32Subject(BaseSubject):
    """Every operation is rounded to single precision."""

    def compute_net_input(self, parameters, inputs):
        return sum(
            (f32(weight) for weight, on in zip(parameters, inputs, strict=True) if on), f32(0)
        )

    def compute_logistic(self, net_input):
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-f32(net_input)))

    def is_selected(self, draw, probability):
        return f32(draw) <= probability

    def get_learning_rate(self):
        return f32(super().get_learning_rate())

    def apply_update(self, parameters, inputs, step):
        return [f32(weight) + step * on for weight, on in zip(parameters, inputs, strict=True)]


class CongruentialGenerator:
    """The generator of many a C library, whose low bits repeat quickly."""

    def __init__(self, seed):
        self.state = seed

    def sample_integer(self):
        self.state = (1103515245 * self.state + 12345) % 2**31
        return self.state

    def random(self):
        return self.sample_integer() / 2**31


class XorshiftGenerator:
    """Seeded directly, its first number is always below an eighth."""

    def __init__(self, seed):
        self.state = seed

    def random(self):
        self.state ^= (self.state << 13) % 2**64
        self.state ^= self.state >> 7
        self.state ^= (self.state << 17) % 2**64
        return self.state / 2**64


def train_sgd_regressor(inputs, targets, learning_rate, epochs, seed):
    """With scikit-learn's own epochs and shuffles."""
    from sklearn.linear_model import SGDRegressor

    start = np.random.default_rng(seed).uniform(-0.1, 0.1, len(inputs[0]))
    model = SGDRegressor(penalty=None, learning_rate="constant", eta0=learning_rate, tol=None)
    model.set_params(max_iter=epochs, random_state=seed).fit(inputs, targets, coef_init=start)
    return model.coef_, model.intercept_


def sort_at_random(self, trials):
    """JavaScript's popular shuffle, which favours some orders sixfold."""
    return sorted(trials, key=functools.cmp_to_key(lambda *_: self.random.random() - 0.5))


def swap_with_any(self, trials):
    for index in range(len(trials)):
        other = self.sample_index(len(trials))
        trials[index], trials[other] = trials[other], trials[index]
    return trials


def make_printing_subject(style):
    return override_methods(
        format_answer=lambda self, parameters: BaseSubject.format_answer(
            self, [float(style % weight) for weight in parameters]
        )
    )


def fit_with_statsmodels(inputs, targets, rule):
    import statsmodels.api as sm

    model = {"delta": sm.Logit, "rescorla-wagner": sm.OLS}[rule]
    options = {"disp": False} if rule == "delta" else {}
    solution = model(np.array(targets), sm.add_constant(np.array(inputs))).fit(**options).params
    return solution[1:], solution[0]


def make_scipy_fit(method):
    """SciPy at its default settings, on the mean loss, with no gradient given."""
    losses = {
        "gradient-descent": lambda target, response: (target - response) ** 2 / 2,
        "delta": lambda target, response: -np.log(np.where(target, response, 1 - response)),
        "increasing-returns": lambda target, response: response**3 / 3 - target * response**2 / 2,
        "gamblers-fallacy": lambda target, response: (
            (1 - response) ** 3 / 3 - (1 - target) * (1 - response) ** 2 / 2
        ),
    }

    def fit(inputs, targets, rule):
        from scipy.optimize import minimize
        from scipy.special import expit

        inputs, target = np.array(inputs), np.array(targets)

        def loss(parameters):
            net_input = parameters[0] + inputs @ parameters[1:]
            return np.mean(
                losses[rule](target, expit(net_input))
                if rule in losses
                else (target - net_input) ** 2
            )

        solution = minimize(loss, np.zeros(1 + inputs.shape[1]), method=method).x
        return solution[1:], solution[0]

    return fit


def fit_by_gradient_descent(self, trials):
    """Fixed steps down the mean loss, until no part of its gradient is above 1e-4."""
    inputs, target = (np.array(part) for part in zip(*trials, strict=True))
    parameters, gradient = np.zeros(inputs.shape[1]), 1
    while np.abs(gradient).max() > 1e-4:
        response = (
            inputs @ parameters
            if self.rule == "rescorla-wagner"
            else 1 / (1 + np.exp(-inputs @ parameters))
        )
        gradient = (
            (self.get_update_probability(response) * self.compute_error(target, response))
            @ inputs
            / len(target)
        )
        parameters = parameters + self.get_fit_step_size() * gradient / 2
    return parameters


def create_congruential(self, seed):
    return CongruentialGenerator(seed)


CORRECT_SUBJECTS = {
    "double precision": BaseSubject,
    "single precision": Float32Subject,
    "unseeded": override_methods(
        create_generator=lambda self, seed: random.Random(random.getrandbits(64))
    ),
    "congruential": override_methods(create_generator=create_congruential),
    "congruential low bits": override_methods(
        create_generator=create_congruential,
        sample_index=lambda self, n: self.random.sample_integer() % n,
    ),
    "xorshift": override_methods(create_generator=lambda self, seed: XorshiftGenerator(seed)),
    "sorted at random": override_methods(order_trials=sort_at_random),
    "swapped with any": override_methods(order_trials=swap_with_any),
    "start on a grid": override_methods(
        sample_start=lambda self, cue_count: (
            [0] + [self.random.randint(-100, 100) / 1000 for _ in range(cue_count)]
        )
    ),
    "summed backwards": override_methods(
        compute_net_input=lambda self, parameters, inputs: BaseSubject.compute_net_input(
            self, parameters[::-1], inputs[::-1]
        )
    ),
    "logistic by tanh": override_methods(
        compute_logistic=lambda self, net_input: (1 + math.tanh(net_input / 2)) / 2
    ),
    "net clamped at 15": override_methods(
        compute_logistic=lambda self, net_input: BaseSubject.compute_logistic(
            self, min(15, max(-15, net_input))
        )
    ),
    "response clamped": override_methods(
        compute_logistic=lambda self, net_input: min(
            1 - 1e-7, max(1e-7, BaseSubject.compute_logistic(self, net_input))
        )
    ),
    "six decimals": make_printing_subject("%f"),
    "six digits": make_printing_subject("%g"),
    "boxed like R": override_methods(
        format_answer=lambda self, parameters: {
            "weights": parameters[1:] if parameters[2:] else parameters[1],
            "bias": parameters[:1],
            "time": 0,
        }
    ),
    "replay only": override_methods(ops=("replay",)),
    "train only": override_methods(ops=("train",)),
    "fit only": override_methods(ops=("fit",)),
    "BFGS": make_scipy_fit("BFGS"),
    "L-BFGS-B": make_scipy_fit("L-BFGS-B"),
    "Nelder-Mead": make_scipy_fit("Nelder-Mead"),
    "conjugate gradients": make_scipy_fit("CG"),
}
