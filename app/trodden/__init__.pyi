from .domain.errors import TroddenError as TroddenError
from .domain.track import Track as Track
