title: fuzzyrepro
author: The fuzzyrepro authors
copyright: "2027"

# Give the repository's address, and every notebook gets buttons for Binder and for the source.
repository:
  url: ""
  branch: main
launch_buttons:
  binderhub_url: https://mybinder.org
  notebook_interface: jupyterlab

execute:
  execute_notebooks: "off" # `fuzzyrepro build` runs them, through papermill
  stderr_output: remove
only_build_toc_files: true

parse:
  myst_enable_extensions: [amsmath, attrs_inline, colon_fence, deflist, dollarmath]

html:
  extra_footer: Text under CC BY 4.0, code under the MIT licence.

bibtex_bibfiles: [book/references.bib]

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false

sphinx:
  recursive_update: true
  config:
    # Our two, and jupyter-book's own list without sphinx_thebe, whose script logs an error on every page.
    extensions:
      - fuzzyrepro_book.build.prompts
      - fuzzyrepro_book.build.terms
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_default_style: unsrt
    copybutton_exclude: ".linenos, .gp, .go, .gr, .gt"
    # Only what can be run gets a button: no output, and no excerpt of the library.
    copybutton_selector: >-
      .cell_input pre, .doctest pre, .highlight-pycon pre, .highlight-console pre,
      .highlight-bash pre, :not(.literal-block-wrapper) > .highlight-python pre
    default_role: code
    html_context: { default_mode: auto }
    html_copy_source: false
    html_theme_options:
      navbar_persistent: []
      use_download_button: false
    language: en
    myst_heading_anchors: 3
    napoleon_use_ivar: true
    napoleon_use_param: false
    napoleon_use_rtype: false
    nb_code_prompt_hide: Hide the code
    nb_code_prompt_show: Show the code
    nb_merge_streams: true
    strip_signature_backslash: true # keeps the underscore of `rules_`
    numfig: false # the book's numbers would be mistaken for the papers'
    latex_elements:
      papersize: a4paper
      extraclassoptions: openany,oneside
      figure_align: H
      fncychap: ""
      printindex: ""
      tableofcontents: \renewcommand{\contentsname}{Contents}\sphinxtableofcontents
      fontpkg: |
        \setmainfont{FreeSerif}[Extension=.otf, UprightFont=*, ItalicFont=*Italic,
          BoldFont=*Bold, BoldItalicFont=*BoldItalic]
        \setsansfont{FreeSans}[Extension=.otf, UprightFont=*, ItalicFont=*Oblique,
          BoldFont=*Bold, BoldItalicFont=*BoldOblique]
        \setmonofont{DejaVu Sans Mono}[Scale=0.8]
      preamble: |
        \usepackage{caption}
        \setcounter{tocdepth}{0}
        \captionsetup{labelformat=empty, font=small}
        \usepackage{etoolbox, newunicodechar}
        \newunicodechar{ₚ}{\textsubscript{p}}
        % Sphinx sets equations in a way that refuses \tag, which the web pages accept.
        \makeatletter\def\dft@tag#1{\qquad\text{(#1)}}\default@tag\makeatother
        % Keep a caption with its table, and the references under the last chapter's heading.
        \appto\sphinxattablestart{\noindent\begin{minipage}{\linewidth}}
        \preto\sphinxattableend{\end{minipage}\par}
        \providecommand{\chapter}{} % the article alone has none
        \renewenvironment{sphinxthebibliography}[1]
          {\renewcommand{\chapter}[2]{}\begin{thebibliography}{#1}}{\end{thebibliography}}
        \renewcommand{\sphinxtablecontinued}[1]{}
        % A verdict is set in italics, in a column wide enough for the word.
        \def\do#1{\csdef{DUroleverdict,#1}##1{\mbox{\emph{##1}}}}
        \docsvlist{reproduced, contradicted, depends, inconclusive, not-comparable}
        \setlength{\tymin}{5.5em}
        \newcommand{\DUroledetail}[1]{\newline{\footnotesize #1}}
    latex_domain_indices: false
    latex_toplevel_sectioning: chapter
    latex_use_xindy: false
