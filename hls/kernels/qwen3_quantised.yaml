arguments:
  wqkv: [{tensor: wq}, {tensor: wk}, {tensor: wv}]
