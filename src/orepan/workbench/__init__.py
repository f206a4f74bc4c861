"""The workbench: pages in the browser, over the same commands as the command line."""
