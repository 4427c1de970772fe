import { join } from 'node:path';
import ts from 'typescript';
import { ROOT } from './process.js';

/** Type-checks files with the project's own settings, and gives each error in them as `file:line message`. */
export function typeErrors(files: string[]) {
  const { config } = ts.readConfigFile(join(ROOT, 'tsconfig.json'), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT);
  // As `tsc` does. The libraries' comments take long to parse.
  const host = {
    ...ts.createCompilerHost(options),
    jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeErrors,
  };
  const program = ts.createProgram(files, options, host);
  return files.flatMap((name) => {
    const file = program.getSourceFile(name) as ts.SourceFile;
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ start = 0, messageText }) => {
        const line = file.getLineAndCharacterOfPosition(start).line + 1;
        return `${name}:${line} ${ts.flattenDiagnosticMessageText(messageText, ' ')}`;
      },
    );
  });
}
