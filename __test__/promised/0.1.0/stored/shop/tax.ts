export function applyTax() { return 1; }
