// Tiling data and tiling keys, as an operator project's build provides them.
#pragma once
