// Every text of the user's enters the page as a text node, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const [diseases, proteins] = [new Map(data.diseases), new Map(data.proteins)];
const [table, form] = ["alleles", "filters"].map(id => document.getElementById(id));
const FIRST_ROWS = 25, MORE_ROWS = 200, MOST_SAMPLE_COLUMNS = 4;
const words = new Intl.Collator("en", {numeric: true});

const alleles = data.rows.map(([cells, genotypes, residue]) => {
  const allele = {cells, genotypes, residue};
  data.columns.forEach((name, i) => allele[name] = cells[i]);
  allele.variant = [allele.CHROM, allele.POS, allele.REF, allele.ALT].join("-");
  allele.diseases = diseases.get(allele.VA_GENE) ?? [];
  allele.modes = [...new Set(allele.diseases.map(([, mode]) => mode))].sort();
  return allele;
});

const carries = genotype => !/^(no|uncalled) /.test(genotype);
const sampleColumns = data.samples.length > MOST_SAMPLE_COLUMNS
  ? [["Carriers", a => `${a.genotypes.filter(carries).length}`, true]]
  : data.samples.map((name, i) => [name, a => a.genotypes[i]]);
// A title, how to get a cell's text, and whether it is a number. Empty columns are left out.
const columns = [
  ["Variant", a => a.variant],
  ["Gene", a => a.VA_GENE],
  ["Coding", a => a.VA_HGVSC],
  ["Protein", a => a.VA_HGVSP || (a.REF_HGVSP && `REF is ${a.REF_HGVSP}`)],
  ["GAE", a => a.GAE || a.REF_GAE, true],
  ["GAE_CADD", a => a.GAE_CADD, true],
  ["SHINE", a => a.SHINE, true],
  ["Points", a => data.evidence[a.VA_ACMG] ?? "", true],
  ["Note", a => `${a.VA_NOTE.replaceAll("&", " ")} ${a.VA_CIS}`.trim()],
  ["Inheritance", a => a.modes.join(" ")],
  ["Frequency", a => a.frequency, true],
  ["FILTER", a => a.FILTER === "." ? "" : a.FILTER],
  ...sampleColumns,
].filter(([, text]) => alleles.some(text));

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

function drawing(protein, residue) {
  const WIDTH = 720, x = at => at / protein.length * WIDTH, step = WIDTH / protein.track.length;
  const bars = [...protein.track].map((digit, i) => {
    const height = 4 * digit + 2;
    return shape("rect", {x: i * step, y: 54 - height, width: step, height, class: "mean"});
  });
  const domains = protein.domains.map(([start, stop, name]) => shape(
    "rect", {x: x(start), y: 58, width: x(stop - start), height: 12, class: "domain"},
    shape("title", {}, `${name}, ${start + 1} to ${stop}`)));
  const at = x(residue + 0.5);
  return shape("svg", {viewBox: "-90 0 850 88", width: 850, role: "img"}, ...bars,
    shape("path", {d: `M0 64H${WIDTH}`, stroke: "#777"}), ...domains,
    shape("path", {d: `M${at} 14V72`, class: "mark"}),
    shape("text", {x: at, y: 10, "text-anchor": "middle"}, `${residue + 1}`),
    shape("text", {x: -90, y: 44}, "mean GAE"), shape("text", {x: -90, y: 68}, "domains"),
    shape("text", {y: 84}, "1"),
    shape("text", {x: WIDTH, y: 84, "text-anchor": "end"}, `${protein.length}`));
}

function explanation(allele) {
  const protein = allele.residue === null ? null : proteins.get(allele.VA_TX);
  const calls = data.samples.map((name, i) => `${name}: ${allele.genotypes[i]}`);
  const facts = [
    ["Variant", allele.variant],
    ["ID", allele.ID === "." ? "" : allele.ID],
    ["Change", [allele.VA_TX, allele.VA_HGVSC, allele.VA_HGVSP].join(" ").trim()],
    ["Notes", allele.VA_NOTE.replaceAll("&", ", ")],
    ["With its neighbours", `${allele.VA_CIS} ${allele.VA_CIS_GAE}`.trim()],
    ["Domain", allele.domain],
    ["Rank in its protein", allele.rank_in_protein],
    ["Substitutions of this residue", allele.other_substitutions],
    ["Conservation", allele.conservation],
    ["Burial", allele.burial],
    ["Known variants of this gene", protein?.known],
    ["Scored from", protein?.from],
    ["Diseases", allele.diseases.map(([name, mode]) => `${name} (${mode})`).join("; ")],
    ["Carriers", calls.filter((_, i) => carries(allele.genotypes[i])).join("; ")],
  ].filter(([, text]) => text).flatMap(([name, text]) => [element("dt", name), element("dd", text)]);
  const cell = element("td", element("dl", ...facts), protein ? drawing(protein, allele.residue) : "");
  cell.colSpan = columns.length;
  return Object.assign(element("tr", cell), {className: "explanation"});
}

function rowOf(allele) {
  const cells = columns.map(([, text, isNumber]) =>
    Object.assign(element("td", text(allele)), {className: isNumber ? "number" : ""}));
  const row = Object.assign(element("tr", ...cells), {tabIndex: 0});
  row.onclick = () => {
    if (row.nextSibling?.className === "explanation") row.nextSibling.remove();
    else row.after(explanation(allele));
  };
  row.onkeydown = event => { if (event.key === "Enter") row.click(); };
  return row;
}

function tests({search, sample, zygosity, filter, points, inheritance, frequency}) {
  const wanted = search.toUpperCase().split(/[\s,]+/).filter(Boolean);
  const textOf = a => a.text ??= [
    a.variant, a.ID, a.VA_GENE, a.VA_TX, a.VA_HGVSC, a.VA_HGVSP, a.REF_HGVSP, a.VA_NOTE, a.diseases,
  ].join(" ").toUpperCase();
  const fits = genotype => carries(genotype) && genotype.startsWith(zygosity);
  const byPoints = {"not benign": a => !(a.VA_ACMG < 0), "withheld": a => !a.VA_ACMG};
  const modes = inheritance.split(" ");
  return [
    wanted.length && (a => wanted.some(word => textOf(a).includes(word))),
    (sample || zygosity) && (a => sample ? fits(a.genotypes[sample]) : a.genotypes.some(fits)),
    filter && (a => a.FILTER === filter),
    points && (byPoints[points] ?? (a => Number(a.VA_ACMG) >= points)),
    inheritance && (a => a.modes.some(mode => modes.includes(mode))),
    // Where REF is the variant, the frequency is that of the other allele.
    frequency && (a => a.REF_HGVSP || Number(a.frequency) < frequency),
  ].filter(Boolean);
}

let view = [];

function show(count) {
  const all = tests(Object.fromEntries(new FormData(form)));
  view = alleles.filter(allele => all.every(test => test(allele)));
  table.tBodies[0].replaceChildren(...view.slice(0, count).map(rowOf));
  const [matching, total] = [view, alleles].map(each => each.length.toLocaleString("en"));
  document.getElementById("count").textContent =
    `${matching} of ${total} alleles. Click a heading to sort, and a row to open it.`;
  Object.assign(document.getElementById("more"),
    {hidden: view.length <= count, onclick: () => show(count + MORE_ROWS)});
}

function sortBy(head, text, isNumber) {
  const sign = head.ariaSort === "descending" ? 1 : -1;
  table.querySelectorAll("th").forEach(other => other.ariaSort = null);
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  alleles.sort((first, second) => {
    const [a, b] = [text(first), text(second)];
    if (!a || !b) return !a - !b;  // empty cells stay last
    return sign * (isNumber ? parseFloat(a) - parseFloat(b) : words.compare(a, b));
  });
  show(FIRST_ROWS);
}

// As in annotator/spreadsheets/tsv.py, a cell that starts like a formula gets an apostrophe.
function inert(cell) {
  const text = cell.replace(/\s+/g, " ").trim() || ".";
  const isFormula = /^[=+@-]/.test(text) && !/^[-+]?[\d.,]*([eE][-+]?\d+)?$/.test(text);
  const safe = isFormula ? `'${text}` : text;
  return safe.includes('"') ? `"${safe.replaceAll('"', '""')}"` : safe;
}

document.getElementById("save").onclick = () => {
  const rows = [[...data.columns, ...data.samples], ...view.map(a => [...a.cells, ...a.genotypes])];
  const lines = rows.map(row => row.map(inert).join("\t") + "\n");
  const href = URL.createObjectURL(new Blob(lines, {type: "text/tab-separated-values"}));
  Object.assign(element("a"), {href, download: "alleles.tsv"}).click();
};

for (const [title, text, isNumber] of columns) {
  const head = element("th", element("button", title));
  head.className = isNumber ? "number" : "";
  head.onclick = () => sortBy(head, text, isNumber);
  table.tHead.rows[0].append(head);
}
const {sample, zygosity, filter, frequency} = form.elements;
data.samples.forEach((name, i) => sample.add(new Option(name, i)));
const filters = new Set(alleles.map(a => a.FILTER));
[...filters].sort().forEach(name => filter.add(new Option(name, name)));
sample.parentNode.hidden = data.samples.length < 2;
zygosity.parentNode.hidden = !data.samples.length;
filter.parentNode.hidden = filters.size < 2;
frequency.parentNode.hidden = !alleles.some(a => a.frequency);
form.oninput = () => show(FIRST_ROWS);
form.onsubmit = event => event.preventDefault();
show(FIRST_ROWS);
