// A pointer into one member of a struct, moved by a run-time amount, stays in that member.
struct Rows {
  int count;
  int first[4], second[4];
};

static int before(const int *row, int n) { return row[n - 1]; }

void top(const int in[8], unsigned n, int out[12]) {
  Rows rows;
  rows.count = 9;
  for (int i = 0; i < 4; i++) rows.first[i] = in[i], rows.second[i] = in[4 + i];
  int one_to_four = in[0] == in[1] ? n : (n & 3) + 1;
  out[0] = before(rows.second, one_to_four);
  int *row = n & 4 ? rows.first : rows.second;
  row[one_to_four - 1] = 5;
  for (int i = 0; i < 9; i++) out[1 + i] = ((int *)&rows)[i];
}
