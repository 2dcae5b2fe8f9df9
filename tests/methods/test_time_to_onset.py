import numpy as np
import pytest
from scipy.stats import weibull_min
from statsmodels.tools.numdiff import approx_hess

from vaersmine.methods.time_to_onset import fit_weibull


@pytest.mark.parametrize(("shape", "scale"), [(0.5, 3), (1.6, 12), (6, 200)])
def test_the_fit_and_its_limits_equal_scipys_likelihood(shape, scale):
    times = np.floor(scale * np.random.default_rng(1).weibull(shape, 80)) + 0.5
    fit = fit_weibull(times)
    best = np.array(weibull_min.fit(times, floc=0))[[0, 2]]
    hessian = approx_hess(np.log(best), lambda x: weibull_min.nnlf((np.exp(x[0]), 0, np.exp(x[1])), times))
    margin = np.exp(1.96 * np.sqrt(np.diag(np.linalg.inv(hessian))))
    assert np.array(fit) == pytest.approx(np.transpose([best, best / margin, best * margin]), rel=1e-3)


@pytest.mark.parametrize("times", [[], [2.5], [2.5] * 9])
def test_times_that_do_not_differ_have_no_fit(times):
    assert fit_weibull(np.array(times)) is None
