export function invoice() { applyTax(); }
