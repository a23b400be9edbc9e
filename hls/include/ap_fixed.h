// Fixed-point numbers of any width. They and the integers convert to each other, so come together.
#include "ap_int.h"
