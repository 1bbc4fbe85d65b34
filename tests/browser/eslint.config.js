// Run from the repository's root: ESLint looks at nothing above its working folder.
import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, globals: globals.browser },
    rules: { eqeqeq: 'error', 'max-len': ['error', 120], 'no-shadow': 'error', 'no-var': 'error', 'prefer-const': 'error' },
  },
];
