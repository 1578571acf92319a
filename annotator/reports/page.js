const table = document.getElementById("top");
const words = new Intl.Collator("en", {numeric: true});
table?.querySelectorAll("th").forEach((head, column) => head.onclick = () => {
  const sign = head.ariaSort === "descending" ? 1 : -1;
  table.querySelectorAll("th").forEach(other => other.ariaSort = null);
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map(row => row.cells[column].textContent);
    if (!a || !b) return !a - !b;  // empty cells stay last
    const isNumber = first.cells[column].className === "number";
    return sign * (isNumber ? parseFloat(a) - parseFloat(b) : words.compare(a, b));
  }));
});
