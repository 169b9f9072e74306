
// What is typed in the form is no command for the list of entities.
const [form] = document.forms;
form.addEventListener("input", (event) => event.stopPropagation());
form.addEventListener("keydown", (event) => {
  event.stopPropagation();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
form.addEventListener("submit", () => (form.querySelector("button").textContent = "Resolving…"));
addEventListener("pageshow", () => (form.querySelector("button").textContent = "Resolve"));
