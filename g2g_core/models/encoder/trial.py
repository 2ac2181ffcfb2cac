"""A program that fails, saying why, unless its argument names a usable encoder. It keeps torch out of its caller."""

import sys

from g2g_core.graphs.errors import G2GError
from g2g_core.models.encoder.transformer import try_out

if __name__ == "__main__":
    try:
        try_out(sys.argv[1])
    except G2GError as error:
        sys.exit(str(error))
