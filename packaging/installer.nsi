; windows.py defines APP, VERSION, OUT and KILOBYTES. Everything is the user's own, so no administrator is needed.
Target amd64-unicode
ManifestDPIAware true
Name "krr-gui"
OutFile "${OUT}"
RequestExecutionLevel user
InstallDir "$LOCALAPPDATA\Programs\krr-gui"
BrandingText "krr-gui ${VERSION}"

!define PYTHON "$INSTDIR\app\pythonw.exe"
!define ICON "$INSTDIR\app\krr-gui.ico"
!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\krr-gui"

!include MUI2.nsh
!define MUI_ICON "${APP}/krr-gui.ico"
!define MUI_UNICON "${APP}/krr-gui.ico"
!define MUI_FINISHPAGE_RUN "${PYTHON}"
!define MUI_FINISHPAGE_RUN_PARAMETERS "-m krr_gui"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Associate extension title
  WriteRegStr HKCU "Software\Classes\.${extension}" "" "krr-gui.${extension}"
  WriteRegStr HKCU "Software\Classes\krr-gui.${extension}" "" "${title}"
  WriteRegStr HKCU "Software\Classes\krr-gui.${extension}\DefaultIcon" "" "${ICON}"
  WriteRegStr HKCU "Software\Classes\krr-gui.${extension}\shell\open\command" "" '"${PYTHON}" -m krr_gui "%1"'
!macroend

!macro Dissociate extension
  DeleteRegKey HKCU "Software\Classes\.${extension}"
  DeleteRegKey HKCU "Software\Classes\krr-gui.${extension}"
!macroend

; A running program cannot be deleted, and half of one must not be left behind.
!macro RemoveApp
  retry:
    Delete "${PYTHON}"
    IfFileExists "${PYTHON}" 0 gone
    MessageBox MB_RETRYCANCEL "Close krr-gui first." /SD IDCANCEL IDRETRY retry
    Abort
  gone:
    RMDir /r "$INSTDIR\app"
!macroend

!macro RefreshIcons
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Section
  !insertmacro RemoveApp
  SetOutPath "$INSTDIR\app"
  File /r "${APP}/*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  SetOutPath "$DOCUMENTS"  ; where the shortcut starts
  CreateShortcut "$SMPROGRAMS\krr-gui.lnk" "${PYTHON}" "-m krr_gui" "${ICON}"
  !insertmacro Associate krr "krr-gui model"
  !insertmacro Associate krrproj "krr-gui project"
  WriteRegStr HKCU "${ENTRY}" DisplayName "krr-gui"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "${ICON}"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${ENTRY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
  !insertmacro RefreshIcons
SectionEnd

; Preferences and autosaves stay, as they may hold unsaved work.
Section Uninstall
  !insertmacro RemoveApp
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\krr-gui.lnk"
  !insertmacro Dissociate krr
  !insertmacro Dissociate krrproj
  DeleteRegKey HKCU "${ENTRY}"
  !insertmacro RefreshIcons
SectionEnd
