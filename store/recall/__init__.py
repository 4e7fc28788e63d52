"""What an agent is given unasked. A hook waits for this, so it stays light to import."""

from .block import Recalled
from .conversation import Conversation
from .recall import Recall

__all__ = ["Conversation", "Recall", "Recalled"]
