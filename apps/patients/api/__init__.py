from rest_framework.routers import SimpleRouter

from apps.patients.api import cases, patients, protocols, uploads

router = SimpleRouter()
router.register("case-uploads", uploads.UploadViewSet, basename="case-upload")
router.register("patients", patients.PatientViewSet, basename="patient")
router.register("cases", cases.CaseViewSet, basename="case")
router.register("case-links", cases.CaseLinkViewSet, basename="case-link")
router.register("protocols", protocols.ProtocolViewSet, basename="protocol")
router.register("structure-aliases", protocols.AliasViewSet, basename="structure-alias")
