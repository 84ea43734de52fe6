from tests.engine.recognition.conftest import heard  # noqa: F401
from tests.graded_office import office  # noqa: F401
