import pytest
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="session")
def digits():
    rows, labels = load_digits(return_X_y=True)
    rows.flags.writeable = False
    return rows, labels


@pytest.fixture(scope="session", autouse=True)
def references_on_one_thread():
    """scikit-learn's threads spin while they wait, which takes minutes on a busy machine."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
