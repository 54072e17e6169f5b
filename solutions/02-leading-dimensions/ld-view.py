def view_of(height, width, top, left, rows, cols):
    return top + left * height, height
