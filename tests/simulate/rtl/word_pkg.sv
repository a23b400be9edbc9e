package word_pkg;
  typedef struct packed {
    logic [1:0][3:0] whole;
    logic [7:0]      fraction;
  } word_t;
endpackage
