"""Groups: the Corpus page, opened where a search's matches are decided in groups."""

from pages.panels.corpus.groups import open_groups
from pages.shared.frame import enter

enter()
open_groups()
