static_assert(sizeof(NAME) == 7, "the macro keeps its quotes and its space");
