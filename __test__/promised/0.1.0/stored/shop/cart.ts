export function cart() { invoice(); total(); }
