// Makes the copy button of a session copy what was typed, without prompts and output.
// The theme copies a block's data-copy attribute in place of its text.
(() => {
  function shellCommands(text) {
    const commands = text.match(/^\$ (?:.*\\\n)*.*/gm) ?? [];
    return commands.map((command) => command.slice("$ ".length));
  }

  function pythonStatements(text) {
    const statements = text.match(/^>>> .*(?:\n\.\.\.(?: .*)?$)*/gm) ?? [];
    // At the prompt, a statement of several lines ends with a blank one.
    return statements.map(
      (lines) => lines.replace(/^(?:>>>|\.\.\.) ?/gm, "") + (lines.includes("\n") ? "\n" : ""),
    );
  }

  for (const code of document.querySelectorAll("article pre > code")) {
    const text = code.textContent;
    const isShell = text.startsWith("$ ") || code.closest(".language-console");
    const typed = isShell ? shellCommands(text) : text.startsWith(">>> ") ? pythonStatements(text) : [];
    if (typed.length) code.dataset.copy = typed.join("\n");
  }
})();
