from .domain.errors import TroddenError as TroddenError
from .domain.track import Track as Track
from .library.dtw import dba as dba
from .library.dtw import dtw as dtw
from .library.dtw import dtw_matrix as dtw_matrix
from .library.read import read as read
from .library.read import read_many as read_many
